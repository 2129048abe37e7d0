package cache

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/oc-runtime/oc/internal/problem"
	"github.com/oc-runtime/oc/internal/proc"
)

// LimitVariable names the size that the cache is kept to.
const LimitVariable = "OC_CACHE_SIZE"

const defaultLimit = "10GB"

// Limit returns that size, in bytes.
func Limit(environ []string) (int64, error) {
	text := cmp.Or(strings.TrimSpace(proc.Getenv(environ, LimitVariable)), defaultLimit)
	limit, err := humanize.ParseBytes(text)
	// Some write a comma for the point, and the library would read 1,5GB as 15GB.
	if err != nil || strings.Contains(text, ",") {
		return 0, problem.New(problem.Local, "%s is %q, which is not a size", LimitVariable, text).Hint("write one such as 500MB or 2.5GB")
	}
	return int64(min(limit, math.MaxInt64)), nil
}

// The tally spares a build from measuring the cache. It is a list of numbers:
// the limit and the size at the last survey, and then the size of each item
// added since. Without one, the next trim surveys.
func (c *Cache) tallyPath() string { return filepath.Join(c.dir, "tally") }

func (c *Cache) dropTally() error { return unlessGone(os.Remove(c.tallyPath())) }

// count comes before an item appears, so that a kill leaves the tally too high, and not too low.
func (c *Cache) count(bytes int64) error {
	tally, err := os.OpenFile(c.tallyPath(), os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		return unlessGone(err)
	}
	_, err = fmt.Fprintf(tally, "\n%d", bytes)
	return errors.Join(err, tally.Close())
}

// mayShrink is false if the cache is within its limit, or is as the last trim left it.
func (c *Cache) mayShrink() bool {
	tally, err := os.ReadFile(c.tallyPath())
	numbers := strings.Fields(string(tally))
	if err != nil || len(numbers) < 2 {
		return true
	}
	var total int64
	for _, number := range numbers[1:] {
		bytes, err := strconv.ParseInt(number, 10, 64)
		if err != nil {
			return true
		}
		total += bytes
	}
	return total > c.limit && (len(numbers) > 2 || numbers[0] != strconv.FormatInt(c.limit, 10))
}

// trim removes the least recently used items from a cache that is over its
// limit. The caller has the cache to itself. What it has used stays, or a
// project larger than the limit would never build warm.
func (c *Cache) trim() error {
	if !c.mayShrink() {
		return nil
	}
	items, err := c.survey(context.Background())
	if err != nil {
		return err
	}
	var total int64
	for _, item := range items {
		total += item.bytes
	}
	// Going well below the limit puts off the next survey.
	over, goal := total > c.limit, c.limit-c.limit/10
	for _, item := range slices.Backward(items) {
		if over && total > goal && !item.ours {
			if err := c.remove(item); err != nil {
				return err
			}
			total -= item.bytes
		}
	}
	if os.WriteFile(c.tallyPath(), fmt.Appendf(nil, "%d %d", c.limit, total), 0o600) != nil {
		return c.dropTally()
	}
	return nil
}

// nameOf is an item's KIND/KEY, which is the same by whatever symlinks it is reached.
func nameOf(path string) string {
	return filepath.Join(filepath.Base(filepath.Dir(path)), filepath.Base(path))
}
