from ripplerank_cli.main import main

main()
