"""TwitterLDA: what the posts are about."""
