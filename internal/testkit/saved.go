package testkit

import (
	"encoding/binary"
	"strings"
	"unicode/utf16"
)

// AsSaved returns text in each encoding and with each line end that editors and shells write, by name.
func AsSaved(text string) map[string]string {
	saved := map[string]string{}
	for name, end := range map[string]string{"LF": "\n", "CRLF": "\r\n", "CR": "\r"} {
		ended := strings.ReplaceAll(text, "\n", end)
		saved["UTF-8, "+name], saved["UTF-8 with a mark, "+name] = ended, "\uFEFF"+ended
		for _, order := range []binary.AppendByteOrder{binary.LittleEndian, binary.BigEndian} {
			var wide []byte
			for _, unit := range utf16.Encode([]rune("\uFEFF" + ended)) {
				wide = order.AppendUint16(wide, unit)
			}
			saved["UTF-16 "+order.String()+", "+name] = string(wide)
		}
	}
	return saved
}
