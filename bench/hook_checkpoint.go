package main

var checkpointMeasures []measure
