"""ASC-HDP and ASC-LDA (Zhang and others, 2015): what each reader reposts."""
