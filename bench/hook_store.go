package main

var storeMeasures = []measure{
	{"append-postgres", measureAppendOnPostgres},
	{"log", measureLongLog},
	{"log-postgres", measureLongLogOnPostgres},
}
