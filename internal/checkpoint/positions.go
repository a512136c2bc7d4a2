package checkpoint

import (
	"maps"

	"github.com/frazil-dev/frazil/connector"
)

// Positions holds the positions of each source, by its name.
type Positions = map[string]connector.Positions

// highest returns the positions of the records that any of all covers.
func highest(all ...Positions) Positions {
	result := Positions{}
	for _, positions := range all {
		for source, streams := range positions {
			if result[source] == nil {
				result[source] = connector.Positions{}
			}
			for split, offset := range streams.Splits {
				result[source].Advance(split, streams[split.Stream].ID, offset)
			}
		}
	}
	return result
}

// Lowest returns the positions of the records that both cover. A split that either lacks is left
// out, and so is read from its earliest record.
func Lowest(a, b connector.Positions) connector.Positions {
	result := connector.Positions{}
	for split, offset := range a.Splits {
		other, ok := b.Offset(split)
		switch {
		case !ok:
		case other < offset:
			result.Advance(split, b[split.Stream].ID, other)
		default:
			result.Advance(split, a[split.Stream].ID, offset)
		}
	}
	return result
}

func samePositions(a, b Positions) bool { return maps.EqualFunc(a, b, connector.Positions.Equal) }
