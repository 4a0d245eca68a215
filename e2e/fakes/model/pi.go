package model

import (
	"errors"
	"os"
	"path/filepath"
)

// These are the models that SetUpPi configures.
const (
	PiPriced   = "scripted/priced" // the default; a reply of DefaultUsage costs PiReplyUSD
	PiOther    = "scripted/other"  // with the same prices
	PiUnpriced = "scripted/unpriced"

	PiReplyUSD = 0.0045
)

// ProxyEnv returns variables that send every HTTPS request to the model at url, which refuses it.
// An agent's update checks and telemetry can then stay on, and never leave the machine.
func ProxyEnv(url string) []string {
	return []string{"HTTPS_PROXY=" + url, "NO_PROXY=127.0.0.1,localhost"}
}

// SetUpPi configures Pi, in a home folder, to use the model at url.
func SetUpPi(home, url string) error {
	dir := filepath.Join(home, ".pi", "agent")
	prices := object{"input": 3, "output": 15, "cacheRead": 0, "cacheWrite": 0}
	models := object{"providers": object{"scripted": object{
		"baseUrl": url + "/v1", "api": "openai-completions", "apiKey": "dummy",
		"models": []object{{"id": "priced", "cost": prices}, {"id": "other", "cost": prices}, {"id": "unpriced"}},
	}}}
	settings := object{"defaultProvider": "scripted", "defaultModel": "priced"}
	return errors.Join(
		os.MkdirAll(dir, 0o700),
		os.WriteFile(filepath.Join(dir, "models.json"), []byte(encode(models)), 0o600),
		os.WriteFile(filepath.Join(dir, "settings.json"), []byte(encode(settings)), 0o600),
	)
}
