"""Jobs: folders of Parquet shards, and the runs that fill them."""
