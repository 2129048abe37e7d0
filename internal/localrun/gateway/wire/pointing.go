package wire

import (
	"regexp"
	"strconv"
)

// This file points at parts of a request: those that are new, and those that a provider refuses.

// Since marks each part of now that earlier lacks, and lists the parts of earlier that are gone.
func Since[T comparable](earlier, now []T) (added []bool, gone []T) {
	unseen := map[T]int{}
	for _, part := range earlier {
		unseen[part]++
	}
	for _, part := range now {
		unseen[part]--
		added = append(added, unseen[part] < 0)
	}
	for _, part := range earlier {
		if unseen[part] > 0 {
			unseen[part]--
			gone = append(gone, part)
		}
	}
	return added, gone
}

// messagePath is messages.3 for Anthropic, and messages[3] or input[3] for OpenAI.
var messagePath = regexp.MustCompile(`\b(messages|input)[.\[](\d{1,9})`)

// MessageNamed finds the message that a path, or a provider's error, names. It is nil if the request has no such message.
func (r Request) MessageNamed(text string) (index int, message *Node) {
	match := messagePath.FindStringSubmatch(text)
	if match == nil {
		return 0, nil
	}
	index, _ = strconv.Atoi(match[2]) // it is a few digits
	if messages := r.JSON.Get(match[1]).List(); index < len(messages) {
		message = messages[index]
	}
	return index, message
}

// MessageOf is the index of the request's message that holds an entry of History, or -1 if an earlier request held it.
func (p Prompt) MessageOf(entry int) int {
	if at := entry + len(p.messages) - len(p.History); at >= 0 {
		return p.messages[at]
	}
	return -1
}
