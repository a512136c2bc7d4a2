package fn

import (
	"strings"

	"github.com/frazil-dev/frazil/internal/diag"
)

// needsMissingType refuses those of Flink's functions that work on a type which Frazil lacks. It
// returns nil for any other name.
func needsMissingType(name string) error {
	var missing, instead string
	switch name = strings.ToUpper(name); {
	case name == "PARSE_JSON" || name == "TRY_PARSE_JSON":
		missing, instead = "the VARIANT type", "keep the JSON as a STRING, and read it with JSON_VALUE and JSON_QUERY"
	case name == "OBJECT_OF" || name == "OBJECT_UPDATE":
		missing, instead = "structured types", "use a ROW"
	case name == "DESCRIPTOR":
		missing, instead = "the DESCRIPTOR type", "it names columns for a table function, and is no value"
	case strings.HasPrefix(name, "BITMAP_"):
		missing, instead = "the BITMAP type", "use an ARRAY<INT>"
	default:
		return nil
	}
	return diag.Newf("the function %s is not supported, as it needs %s", name, missing).Hintf("%s", instead)
}
