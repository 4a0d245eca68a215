package main

var sandboxMeasures []measure
