"""One module for each group of routes. Each has `add_routes(router, context)`."""
