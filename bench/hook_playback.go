package main

var playbackMeasures = []measure{{"seek", measureSeek}}
