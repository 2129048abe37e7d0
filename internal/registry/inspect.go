package registry

import (
	"context"
	"encoding/json"
	"slices"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"github.com/oc-runtime/oc/internal/problem"
	"github.com/oc-runtime/oc/internal/project"
)

// Details describe one build. What an image lacks is left empty.
type Details struct {
	// Reference is repository@digest.
	Reference       string      `json:"reference"`
	Digest          v1.Hash     `json:"digest"`
	Name            string      `json:"name"`
	Version         string      `json:"version"`
	ContractVersion string      `json:"contract_version"`
	SDK             string      `json:"sdk"`
	Channels        []string    `json:"channels"`
	Images          []ImageInfo `json:"images"`

	Signature Signature `json:"signature"`
	// Report is the one that counts. OtherReports start with the newest.
	Report       *Conformance   `json:"report"`
	OtherReports []*Conformance `json:"other_reports,omitempty"`
	Source       *Source        `json:"source"`
	SBOM         *Inventory     `json:"sbom"`
	// Unreadable says why a part that exists is not shown.
	Unreadable []string `json:"-"`
}

// ImageInfo is the image for one platform.
type ImageInfo struct {
	Platform string  `json:"platform"`
	Digest   v1.Hash `json:"digest"`
	// Size is that of the compressed layers.
	Size    int64             `json:"size"`
	Command []string          `json:"command"`
	User    string            `json:"user"`
	Labels  map[string]string `json:"labels"`
	Layers  []LayerInfo       `json:"layers"`
}

// LayerInfo is a layer of an image.
type LayerInfo struct {
	Digest    v1.Hash `json:"digest"`
	Size      int64   `json:"size"`
	CreatedBy string  `json:"created_by,omitempty"`
}

// Inspect describes what a REF names, without reading a layer.
func (c *Client) Inspect(ctx context.Context, ref string, gate Gate) (*Details, error) {
	r, top, err := c.resolve(ctx, ref)
	if err != nil {
		return nil, err
	}
	r.Gate = gate
	d := &Details{Reference: r.place.at(top.digest.String()), Digest: top.digest}
	if d.Images, err = r.describeImages(ctx, top); err != nil {
		return nil, err
	}
	if len(d.Images) > 0 {
		labels := d.Images[0].Labels
		d.Name, d.Version = labels[project.LabelName], labels[project.LabelVersion]
		d.ContractVersion, d.SDK = labels[project.LabelContractVersion], labels[project.LabelSDK]
	}
	list, err := r.referrers(ctx, top.digest)
	if err != nil {
		return nil, err
	}
	var failures [5]error
	var known evidence
	known, failures[0] = r.examineOne(ctx, list)
	d.Signature, d.Report, failures[1] = known.signature, known.reports.counted(), known.unverified
	d.OtherReports = slices.DeleteFunc(known.reports, func(report *Conformance) bool { return report == d.Report })
	slices.Reverse(d.OtherReports)
	d.Source, failures[2] = decodeAttachment[Source](ctx, r, list, SourceKind)
	d.SBOM, failures[3] = decodeAttachment[Inventory](ctx, r, list, SBOM)
	d.Channels, failures[4] = r.channelsHolding(ctx, top.digest)
	for _, err := range failures {
		if problem.KindOf(err) == problem.Transient {
			return nil, err
		} else if err != nil {
			d.Unreadable = append(d.Unreadable, err.Error())
		}
	}
	return d, ctx.Err()
}

// Attachment returns the document of a kind that is attached to a REF: of several reports, the one that counts.
func (c *Client) Attachment(ctx context.Context, ref string, kind AttachmentKind, gate Gate) (json.RawMessage, error) {
	r, top, err := c.resolve(ctx, ref)
	if err != nil {
		return nil, err
	}
	r.Gate = gate
	list, err := r.referrers(ctx, top.digest)
	if err != nil {
		return nil, err
	}
	var document *json.RawMessage
	if kind == Report {
		var known evidence
		known, err = r.examineOne(ctx, list)
		if report := known.reports.counted(); report != nil {
			document, err = &report.raw, known.unverified
		}
	} else {
		document, err = decodeAttachment[json.RawMessage](ctx, r, list, kind)
	}
	if err != nil {
		return nil, err
	} else if document == nil {
		return nil, problem.New(problem.Refused, "%s has no attachment of type %s", ref, kind).
			Hint("push the same source again, without --skip-validate, to attach what is missing")
	}
	return *document, nil
}

func (r *Repository) channelsHolding(ctx context.Context, digest v1.Hash) ([]string, error) {
	tags, err := r.store.tags(ctx)
	if err != nil {
		return []string{}, err
	}
	channels, err := r.channels(ctx, tags)
	return channelsAt(channels, digest), err
}

func (r *Repository) describeImages(ctx context.Context, top manifest) ([]ImageInfo, error) {
	entries, err := top.images()
	if err != nil {
		return nil, err
	}
	images := make([]ImageInfo, len(entries))
	return images, each(ctx, entries, func(ctx context.Context, i int, entry v1.Descriptor) error {
		image, err := r.image(ctx, top, entry)
		if err == nil {
			images[i] = image.describe()
		}
		return err
	})
}

func (i *storedImage) describe() ImageInfo {
	config := i.config.Config
	info := ImageInfo{
		Digest: i.manifest.digest, Command: slices.Concat(config.Entrypoint, config.Cmd),
		User: config.User, Labels: config.Labels, Layers: []LayerInfo{},
	}
	if platform := i.config.Platform(); platform != nil {
		info.Platform = platform.String()
	}
	steps := slices.DeleteFunc(slices.Clone(i.config.History), func(step v1.History) bool { return step.EmptyLayer })
	for position, layer := range i.parsed.Layers {
		info.Size += layer.Size
		info.Layers = append(info.Layers, LayerInfo{Digest: layer.Digest, Size: layer.Size})
		// History is optional, so only a complete one can be matched to the layers.
		if len(steps) == len(i.parsed.Layers) {
			info.Layers[position].CreatedBy = steps[position].CreatedBy
		}
	}
	return info
}
