package main

var storeMeasures []measure
