package main

var sandboxMeasures = []measure{
	{"docker", measureDocker},
	{"kubernetes", measureKubernetes},
}
