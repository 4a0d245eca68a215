package main

var checkpointMeasures = []measure{{"checkpoint", measureCheckpoint}}
