package tools

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"unicode/utf8"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/oc-runtime/oc/internal/contract"
	"github.com/oc-runtime/oc/internal/localrun/hands"
)

// What the model gets of a file, and of a listing.
const (
	maxReadBytes   = 1 << 20
	maxListEntries = 5000
)

// arguments holds the arguments of every tool. A tool's schema says which apply.
type arguments struct {
	Command, Path, Content, Text string
	Timeout                      float64
}

type definition struct {
	name, description string
	// required and optional map an argument's name to its schema.
	required, optional properties
	subject            func(arguments) string
	run                func(context.Context, arguments, *Call) (string, error)
}

type properties = map[string]*jsonschema.Schema

func (h *Host) definitions() []definition {
	text := func(description string) *jsonschema.Schema {
		return &jsonschema.Schema{Type: "string", Description: description}
	}
	path := func(a arguments) string { return a.Path }
	message := func(a arguments) string { return a.Text }
	answer := func(result string) func(context.Context, arguments, *Call) (string, error) {
		return func(context.Context, arguments, *Call) (string, error) { return result, nil }
	}
	const pathHelp = "Absolute, or relative to /workspace."
	return []definition{{
		name: contract.ToolBash, description: "Run a command in a fresh shell, in the sandbox's /workspace.",
		required: properties{"command": text("The shell command.")},
		optional: properties{"timeout": {Type: "number", Description: "Seconds before the command is killed; 60 by default."}},
		subject:  func(a arguments) string { return a.Command }, run: h.bash,
	}, {
		name: contract.ToolRead, description: "Read a file in the sandbox.",
		required: properties{"path": text(pathHelp)},
		subject:  path, run: h.read,
	}, {
		name: contract.ToolWrite, description: "Write a file in the sandbox, creating its folders.",
		required: properties{"path": text(pathHelp), "content": text("The file's whole content.")},
		subject:  path, run: h.write,
	}, {
		name: contract.ToolLs, description: "List a folder in the sandbox.",
		optional: properties{"path": text(pathHelp)},
		subject:  func(a arguments) string { return cmp.Or(a.Path, ".") }, run: h.list,
	}, {
		name: contract.ToolSay, description: "Send a message to the user.",
		required: properties{"text": text("The message.")},
		subject:  message, run: answer("said"),
	}, {
		name: contract.ToolAsk, description: "Ask the user a question. This ends the turn; the answer starts the next.",
		required: properties{"text": text("The question.")},
		subject:  message, run: answer("The turn is paused until the user replies. Call no more tools."),
	}}
}

func (d definition) schema() *jsonschema.Schema {
	schema := &jsonschema.Schema{Type: "object", Properties: properties{}}
	for name, property := range d.required {
		schema.Properties[name] = property
		schema.Required = append(schema.Required, name)
	}
	slices.Sort(schema.Required)
	for name, property := range d.optional {
		schema.Properties[name] = property
	}
	return schema
}

func (h *Host) addTools(server *mcp.Server) {
	for _, d := range h.definitions() {
		if !slices.Contains(h.options.Enabled, d.name) {
			continue
		}
		tool := &mcp.Tool{Name: d.name, Description: d.description, InputSchema: d.schema()}
		mcp.AddTool(server, tool, func(ctx context.Context, _ *mcp.CallToolRequest, values map[string]any) (*mcp.CallToolResult, any, error) {
			args := argumentsOf(values)
			in, _ := ctx.Value(admittedKey{}).(admitted)
			in.call.Subject = d.subject(args)
			return in.turn.run(ctx, in.call, func() (string, error) { return d.run(ctx, args, in.call) }), nil, nil
		})
	}
}

// argumentsOf reads values that the schema has passed. As on the platform, others are ignored.
func argumentsOf(values map[string]any) arguments {
	var args arguments
	args.Command, _ = values["command"].(string)
	args.Path, _ = values["path"].(string)
	args.Content, _ = values["content"].(string)
	args.Text, _ = values["text"].(string)
	args.Timeout, _ = values["timeout"].(float64)
	return args
}

func (h *Host) read(ctx context.Context, args arguments, _ *Call) (string, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	content := &prefix{limit: maxReadBytes, onFull: cancel}
	filter := h.options.Secret.Writer(content)
	err := errors.Join(h.options.Hands.Read(ctx, args.Path, filter), filter.Close())
	kept, notes := content.kept, ""
	if content.cut() {
		// The read was cancelled on purpose.
		kept, err = withoutSplitEnd(h.options.Private.WholeEnd(kept)), nil
		notes = fmt.Sprintf("\n[cut: the file is longer than %d bytes; use bash to read parts of it]", maxReadBytes)
	}
	if !utf8.Valid(kept) {
		notes += "\n[not UTF-8: U+FFFD stands for the bytes that are not, so writing this text back would damage the file; use bash to convert or edit it]"
	}
	return validText(kept) + notes, err
}

func (h *Host) write(ctx context.Context, args arguments, _ *Call) (string, error) {
	return "wrote " + args.Path, h.options.Hands.Write(ctx, args.Path, []byte(args.Content))
}

func (h *Host) list(ctx context.Context, args arguments, _ *Call) (string, error) {
	entries, err := h.options.Hands.List(ctx, args.Path)
	if err != nil {
		return "", err
	}
	if len(entries) > maxListEntries {
		return "", fmt.Errorf("the folder has %d entries, and ls lists at most %d; use bash to filter them", len(entries), maxListEntries)
	}
	listing, err := json.Marshal(append([]hands.Entry{}, entries...))
	return string(listing), err
}
