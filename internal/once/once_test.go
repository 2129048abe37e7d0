package once

import (
	"strconv"
	"strings"
	"testing"
)

func TestEndlessMessagesAreLeftOutWithAWord(t *testing.T) {
	var got []string
	messages := New(func(message string) { got = append(got, message) })
	for i := range 6 * maxMessages {
		messages.Say(strconv.Itoa(i / 2))
	}
	if len(got) != maxMessages+1 || len(messages.said) != maxMessages+1 || !strings.Contains(got[maxMessages], "left out") {
		t.Errorf("delivered %d and kept %d; the last is %q", len(got), len(messages.said), got[len(got)-1])
	}
	messages.Forget()
	if messages.Say("0"); got[len(got)-1] != "0" {
		t.Error("nothing is delivered after Forget")
	}
}
