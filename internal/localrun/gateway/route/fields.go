package route

import (
	"github.com/go-json-experiment/json/jsontext"

	"github.com/oc-runtime/oc/internal/localrun/gateway/wire"
)

// fields is a JSON object in which all that is not set keeps its order, as prompt caches need.
type fields map[string]jsontext.Value

// child returns the object under key, or an empty one.
func (f fields) child(key string) fields {
	var child fields
	if wire.Decode(f[key], &child) != nil || child == nil {
		return fields{}
	}
	return child
}

func (f fields) set(value any, path ...string) {
	if len(path) > 1 {
		child := f.child(path[0])
		child.set(value, path[1:]...)
		value = child
	}
	f[path[0]] = wire.Encode(value)
}

// remove also removes the objects that it leaves empty.
func (f fields) remove(path ...string) {
	if len(path) > 1 {
		child := f.child(path[0])
		if child.remove(path[1:]...); len(child) > 0 {
			f.set(child, path[0])
			return
		}
	}
	delete(f, path[0])
}

// valueAt returns the value at path, and false if there is none of this type.
func valueAt[T any](f fields, path ...string) (value T, found bool) {
	for ; len(path) > 1; path = path[1:] {
		f = f.child(path[0])
	}
	var decoded *T
	if wire.Decode(f[path[0]], &decoded) != nil || decoded == nil {
		return value, false
	}
	return *decoded, true
}

// text returns the string at path, or an empty one.
func (f fields) text(path ...string) string {
	text, _ := valueAt[string](f, path...)
	return text
}
