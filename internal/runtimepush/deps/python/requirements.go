package python

import (
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"

	"github.com/oc-runtime/oc/internal/monorepo"
	"github.com/oc-runtime/oc/internal/textfile"
)

// requirement is a line of a requirements file, or a Requires-Dist.
type requirement struct {
	// name is canonical, and may be empty where location is not.
	name   string
	extras []string
	// location is a path or a URL.
	location, specifier, marker string
}

var (
	separators = regexp.MustCompile(`[-_.]+`)
	named      = regexp.MustCompile(`^([A-Za-z0-9][\w.-]*)\s*(?:\[([^\]]*)\])?\s*(?:@\s*(\S.*)|([(<>=!~].*))?$`)
	located    = regexp.MustCompile(`^(.*?)(?:\[([^\]]*)\])?$`)
	eggName    = regexp.MustCompile(`[#&]egg=([\w.-]+)`)
	archive    = regexp.MustCompile(`\.(whl|zip|tgz|tar(\.\w+)?)$`)
	exactly    = regexp.MustCompile(`(?:^|[(,])\s*===?\s*([^\s,*)]+)\s*(?:$|[,)])`)
)

func canonical(name string) string { return separators.ReplaceAllString(strings.ToLower(name), "-") }

func isWheel(location string) bool {
	end := strings.IndexAny(location+"#", "#?")
	return strings.HasSuffix(location[:end], ".whl")
}

// parseRequirement leaves it to pip to refuse what makes no sense.
func parseRequirement(text string) (r requirement) {
	separator := ";"
	if before, _, _ := strings.Cut(text, ";"); strings.Contains(before, "://") {
		separator = "; " // a URL may hold one
	}
	text, marker, _ := strings.Cut(text, separator)
	text, r.marker = strings.TrimSpace(text), strings.TrimSpace(marker)
	var extras string
	if match := named.FindStringSubmatch(text); match != nil && !archive.MatchString(match[1]) {
		r.name, extras, r.location, r.specifier = match[1], match[2], match[3], match[4]
	} else if match := located.FindStringSubmatch(text); match != nil {
		r.location, extras = match[1], match[2]
		if egg := eggName.FindStringSubmatch(text); egg != nil {
			r.name = egg[1]
		} else if isWheel(r.location) {
			r.name, _, _ = strings.Cut(filepath.Base(r.location), "-")
		}
	}
	r.name, r.extras = canonical(r.name), strings.Fields(canonical(strings.ReplaceAll(extras, ",", " ")))
	return r
}

// pin is the one version that the requirement allows, if it has one.
func (r requirement) pin() string {
	if match := exactly.FindStringSubmatch(r.specifier); match != nil {
		return match[1]
	}
	return ""
}

// at is the same requirement, to be met from a URL.
func (r requirement) at(url string) string {
	text := r.name
	if len(r.extras) > 0 {
		text += "[" + strings.Join(r.extras, ",") + "]"
	}
	return strings.TrimSuffix(text+" @ "+url+" ; "+r.marker, " ; ")
}

// line is a requirement, or with none an option, that works from any file.
type line struct {
	text string
	requirement
	constraint bool
	// links is the folder that a --find-links names.
	links string
}

var (
	comment = regexp.MustCompile(`(?m)(^|[ \t]+)#.*`)
	option  = regexp.MustCompile(`^(-[rcef]|--[\w-]+)[\s=]*(.*)`)
	// ownOptions follow a requirement, as --hash does.
	ownOptions = regexp.MustCompile(`\s--?[a-zA-Z].*`)
	variable   = regexp.MustCompile(`\$\{([A-Z0-9_]+)\}`)
)

// requirementsReader follows the -r and -c of a requirements file.
type requirementsReader struct {
	getenv func(string) string
	lines  []line
	// within are the files that are being read.
	within []string
}

func (r *requirementsReader) read(name string, constraint bool) error {
	if slices.Contains(r.within, name) {
		return fmt.Errorf("%s includes itself", name)
	}
	r.within = append(r.within, name)
	defer func() { r.within = r.within[:len(r.within)-1] }()
	text, err := textfile.ReadLoose(name, monorepo.MaxFileBytes)
	if err != nil {
		return err
	}
	for text := range strings.Lines(strings.ReplaceAll(comment.ReplaceAllString(text, ""), "\\\n", "")) {
		if err := r.add(line{text: strings.TrimSpace(text), constraint: constraint}, filepath.Dir(name)); err != nil {
			return err
		}
	}
	return nil
}

func (r *requirementsReader) add(l line, dir string) error {
	// The line keeps its variables for pip, since they may hold a password.
	text := variable.ReplaceAllStringFunc(l.text, func(use string) string { return r.getenv(use[2 : len(use)-1]) })
	var flag, value string
	if match := option.FindStringSubmatch(text); match != nil {
		flag, value = match[1], match[2]
		if words, err := shellquote.Split(value); err == nil && len(words) > 0 {
			value = words[0]
		}
	}
	local := !strings.Contains(value, "://")
	switch {
	case text == "" || flag == "--no-binary": // nothing can be compiled for the image
		return nil
	case local && (flag == "-r" || flag == "--requirement"):
		return r.read(from(dir, value), false)
	case local && (flag == "-c" || flag == "--constraint"):
		return r.read(from(dir, value), true)
	case flag == "-e" || flag == "--editable":
		if l.requirement = parseRequirement(value); l.location == "" {
			l.name = ""
			l.location, _, _ = strings.Cut(value, "[")
		}
	case local && (flag == "-f" || flag == "--find-links") && exists(from(dir, value)):
		l.links = from(dir, value)
		l.text = "--find-links " + shellquote.Join(l.links)
	case !strings.HasPrefix(text, "-"):
		l.requirement = parseRequirement(ownOptions.ReplaceAllString(text, ""))
	}
	r.lines = append(r.lines, l)
	return nil
}

// from resolves a path that starts at dir, unless it is absolute.
func from(dir, name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(dir, name)
}
