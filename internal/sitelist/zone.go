package sitelist

import (
	"fmt"
	"io"
	"regexp"
	"strings"

	"github.com/miekg/dns"
)

var looksLikeZone = regexp.MustCompile(`(?im)^\$(ORIGIN|TTL)\s|^\S*[ \t]+(\d\w*[ \t]+)?IN[ \t]+(\d\w*[ \t]+)?(SOA|NS)[ \t]+\S+\.\S*([ \t]|$)|^\S+\.[ \t]+(\d+[ \t]+)?NS[ \t]+\S+\.$`)

// readZone takes the names that a DNS zone delegates: the owners of its NS records, other than the zone itself.
func (b *builder) readZone(r io.Reader) error {
	parser := dns.NewZoneParser(r, "", "")
	parser.SetDefaultTTL(0)
	apex, previous, records := "", "", 0
	for record, ok := parser.Next(); ok; record, ok = parser.Next() {
		// $GENERATE makes many records of one line.
		if records++; records > MaxLines {
			return fmt.Errorf("more than the limit of %d records", MaxLines)
		}
		owner := strings.ToLower(record.Header().Name)
		if record.Header().Rrtype == dns.TypeSOA {
			apex = owner
		}
		if record.Header().Rrtype != dns.TypeNS || owner == apex || owner == previous || dns.CountLabel(owner) < 2 {
			continue
		}
		previous = owner
		name, err := Normalize(strings.TrimSuffix(owner, "."))
		if err != nil {
			b.refuse(0, err.Error())
		} else if _, repeated := b.seen[name]; repeated {
			b.offered++ // a name has a record for each of its servers
		} else {
			b.add(0, row{name: name})
		}
	}
	if err := parser.Err(); err != nil {
		return fmt.Errorf("read as a DNS zone file (relative names need an $ORIGIN line): %w", err)
	}
	return nil
}
