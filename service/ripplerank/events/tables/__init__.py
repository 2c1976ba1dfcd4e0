"""Events in rows and columns: CSV and TSV, Parquet and data frames."""
