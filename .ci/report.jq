# From the events of `go test -json`: the slowest tests, then what plain
# `go test` would print, and the skips, which it would not.
def id: "\(.Package) \(.Test)";

INDEX(.[] | select(.Action == "pass" and .Test); id) as $passed
| "The slowest tests, in seconds:\n",
  (map(select(.Test and .Elapsed)) | sort_by(-.Elapsed)[:15][] | "\(.Elapsed | round)\t\(.Package | split("/") | last) \(.Test)\n"),
  "\n",
  (.[] | select(.Output and .Output != "PASS\n" and ($passed[id] | not)) | .Output)
