package project

import (
	"encoding/json"
	"strconv"

	"github.com/oc-runtime/oc/internal/problem"
	"github.com/oc-runtime/oc/internal/yamlfile"
)

// The labels by which an image describes its runtime.
const (
	LabelFormat          = "dev.opencomputer.runtime.format"
	LabelName            = "dev.opencomputer.runtime.name"
	LabelVersion         = "dev.opencomputer.runtime.version"
	LabelContractVersion = "dev.opencomputer.runtime.contract-version"
	LabelSDK             = "dev.opencomputer.runtime.sdk"
	// LabelConfig holds Config as JSON, so that an image runs without its source.
	LabelConfig = "dev.opencomputer.runtime.config"
	// LabelSource is there only with image.source.
	LabelSource = "org.opencontainers.image.source"
)

const labelFormat = 1

// Labels returns the labels of an image built from c.
func (c Config) Labels() map[string]string {
	config, _ := json.Marshal(c) // strings and numbers always encode
	labels := map[string]string{
		"org.opencontainers.image.title":   c.Name,
		"org.opencontainers.image.version": c.Version,
		LabelFormat:                        strconv.Itoa(labelFormat),
		LabelName:                          c.Name,
		LabelVersion:                       c.Version,
		LabelContractVersion:               c.ContractVersion,
		LabelSDK:                           string(c.SDK),
		LabelConfig:                        string(config),
	}
	if c.Image.Source != "" {
		labels[LabelSource] = c.Image.Source
	}
	return labels
}

// FromLabels returns the Config that an image was built from, checked as a
// runtime.yaml is. Setup, Build, Image and Release are not kept in an image.
func FromLabels(labels map[string]string) (Config, error) {
	format, err := strconv.Atoi(labels[LabelFormat])
	switch {
	case err != nil || format < 1:
		return Config{}, problem.New(problem.Local, "the image is not a runtime: it has no valid label %s", LabelFormat).
			Hint("name an image that `oc runtime build` or `oc runtime push` made")
	case format > labelFormat:
		return Config{}, problem.New(problem.Local, "the image's labels have format %d, and this oc reads only format %d", format, labelFormat).
			Hint("upgrade oc")
	}
	if err := yamlfile.CheckSize(LabelConfig, labels[LabelConfig]); err != nil {
		return Config{}, damagedLabel(err)
	}
	config := unset()
	if err := json.Unmarshal([]byte(labels[LabelConfig]), &config); err != nil {
		return Config{}, damagedLabel(err)
	}
	config.fillDefaults()
	// The checks point into a YAML file. An empty one gives them a name and no lines.
	file, err := yamlfile.Decode(LabelConfig, "", &Config{})
	if err != nil {
		return Config{}, err
	}
	if err := config.check(file); err != nil {
		return Config{}, damagedLabel(err)
	}
	return config, nil
}

func damagedLabel(cause error) error {
	return problem.New(problem.Local, "the image's runtime settings are not valid: %w", cause).
		Hint("build the image again with `oc runtime build` or `oc runtime push`")
}
