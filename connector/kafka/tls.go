package kafka

import (
	"crypto/tls"
	"log/slog"
	"strings"

	"github.com/frazil-dev/frazil/connector"
	"github.com/frazil-dev/frazil/internal/javatls"
)

// readTLS returns the TLS settings, or nil if the protocol has no TLS.
func readTLS(properties connector.Options, protocol string, log *slog.Logger) *tls.Config {
	properties.Accept(javatls.Keys...)
	if !strings.HasSuffix(protocol, "SSL") {
		for _, key := range javatls.StoreKeys {
			switch {
			case properties.String(key, "") == "":
			case properties.Has("security.protocol"):
				log.Warn("the connection to Kafka is not encrypted, so an option has no effect", "protocol", protocol, "option", properties.Key(key))
			default:
				properties.Fail(key, "has no effect unless '%s' is SSL or SASL_SSL", properties.Key("security.protocol"))
			}
		}
		return nil
	}
	return javatls.Read(properties)
}
