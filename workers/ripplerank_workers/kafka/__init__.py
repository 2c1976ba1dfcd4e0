"""Everything that speaks Kafka, apart from the Faust agents."""
