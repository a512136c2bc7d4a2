package diag

import "testing"

func TestRegistryPasswordsAreHidden(t *testing.T) {
	const sql = `'url' = 'http://me:a/b@one:80,http://two:81', 'properties.basic.auth.user.info' = 'me:a'`
	if got := HideSecrets(sql); got != `'url' = 'http://me:***@one:80,http://two:81', 'properties.basic.auth.user.info' = '****'` {
		t.Error(got)
	}
	if got := HideSecret("url", "https://me:abc@one"); got != "https://me:***@one" {
		t.Error(got)
	}
}
