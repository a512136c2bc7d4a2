package kafka

import (
	"testing"
)

func TestBadOptions(t *testing.T) {
	f := newTable(t, "127.0.0.1:1")
	const p = "properties."
	for want, options := range map[string]settings{
		"'topic' or 'topic-pattern' is required":       {"topic": unset},
		"together with 'topic'":                        {"topic-pattern": "t"},
		"separate topics with ';'":                     {"topic": "a,b"},
		"not a regular expression":                     {"topic": unset, "topic-pattern": "a)|(b"},
		"'format' is required":                         {"format": unset},
		"together with 'format'":                       {"value.format": "text"},
		"'key.fields' is required":                     {"key.format": "text"},
		"needs 'key.format'":                           {"key.fields": "v"},
		"'w', which is not a physical column":          {"key.format": "text", "key.fields": "w"},
		"does not start with":                          {"key.format": "text", "key.fields": "v", "key.fields-prefix": "k"},
		"'EXCEPT_KEY'":                                 {"key.format": "text", "key.fields": "v", "key.fields-prefix": "v"},
		"needs 'properties.group.id'":                  {"scan.startup.mode": "group-offsets"},
		"'scan.bounded.timestamp-millis' is required":  {"scan.bounded.mode": "timestamp"},
		"must not be negative":                         {"scan.startup.mode": "timestamp", "scan.startup.timestamp-millis": "-1"},
		"exactly one topic":                            {"topic": "a;b", "scan.startup.mode": "specific-offsets", "scan.startup.specific-offsets": "partition:0,offset:1"},
		"but holds '0:1'":                              {"scan.startup.mode": "specific-offsets", "scan.startup.specific-offsets": "0:1"},
		"did you mean 'scan.startup.mode'":             {"scan.startup-mode": "latest-offset"},
		"did you mean 'properties.security.protocol'":  {p + "security.protocl": "SASL_SSL", p + "sasl.mechanism": "PLAIN"},
		"did you mean 'properties.sasl.mechanism'":     {p + "security.protocol": "SASL_SSL", p + "sasl.mechanisms": "PLAIN"},
		"did you mean 'properties.bootstrap.servers'":  {p + "bootstrap.servers": unset, p + "bootstrap.server": "127.0.0.1:1"},
		"entry 2 is not a host and a port":             {p + "bootstrap.servers": "127.0.0.1:1,me:hush@127.0.0.1:2"},
		"set that to SASL_SSL":                         {p + "security.protocol": "SSL", p + "sasl.jaas.config": "x"},
		"is OAUTHBEARER, which is not supported":       {p + "security.protocol": "SASL_SSL", p + "sasl.mechanism": "OAUTHBEARER", p + "sasl.oauthbearer.token.endpoint.url": "x"},
		"is GSSAPI by default, which is not supported": {p + "security.protocol": "SASL_SSL", p + "sasl.kerberos.service.name": "kafka"},
		"no effect unless":                             {p + "ssl.truststore.location": "trust.jks"},
		"names Java classes":                           {p + "interceptor.classes": "a.B"},
		"must be between 0":                            {p + "fetch.max.bytes": "-1"},
	} {
		_, err := f.newSource(options)
		wantError(t, err, want)
	}
}

func TestSubjectIsTheTopicsAlone(t *testing.T) {
	f := newTable(t, "PLAINTEXT://127.0.0.1:1, [::1]:2,")
	source, err := f.newSource(bounded(settings{
		"topic": "b;a", "scan.parallelism": "4", "scan.watermark.idle-timeout": "1 min", "sink.partitioner": "fixed",
		"properties.max.poll.records": "5", "properties.enable.auto.commit": "true", "properties.request.timeout.ms": "10",
	}))
	if check(t, err); source.Subject() != "kafka topic a;b" || !source.Bounded() {
		t.Fatal(source.Subject(), source.Bounded())
	}
}
