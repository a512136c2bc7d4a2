package diag

import "testing"

func TestHideKeys(t *testing.T) {
	for sql, want := range map[string]string{
		"SELECT mask_hmac(CONCAT(a, ','), 'k''y'), 'x'":  "SELECT mask_hmac(CONCAT(a, ','), '****'), 'x'",
		"`MASK_HMAC` /* ' */ (a -- it's\n, TRIM('key'))": "`MASK_HMAC` /* ' */ (a -- it's\n, TRIM('***'))",
		"MASK_HMAC(MASK_HMAC(a, 'one') || 'x', \"two\")": "MASK_HMAC(MASK_HMAC(a, '***') || 'x', \"***\")",
		"MASK_HMAC(a, 'not closed":                       "MASK_HMAC(a, '**********",
		"MASK_HMAC(a, '${KEY}')":                         "MASK_HMAC(a, '${KEY}')",
		"the key of MASK_HMAC is empty (a, 'b')":         "the key of MASK_HMAC is empty (a, 'b')",
		"MASK_HMAC(a 'key')":                             "MASK_HMAC(a '***')",
		"MASK_HMAC('key', a)":                            "MASK_HMAC('***', a)",
	} {
		if got := HideKeys(sql); got != want {
			t.Errorf("HideKeys(%q) = %q, want %q", sql, got, want)
		}
	}
}
