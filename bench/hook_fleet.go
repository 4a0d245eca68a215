package main

var fleetMeasures = []measure{{"remote", measureRemoteEcho}, {"placement", measurePlacement}}
