package main

var playbackMeasures []measure
