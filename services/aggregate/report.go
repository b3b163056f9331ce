package aggregate

import (
	"cmp"
	"slices"

	pb "github.com/onlooker/onlooker/proto/onlooker/v1"
)

// sections give the tables' headings and their order in a report. Neither is stored.
var sections = []struct {
	title  string
	tables []*table
}{
	{"Consent", consentTables},
	{"Who is watching", []*table{organizations, categories, overview, domains, organizationsDistribution, tagManager,
		organizationPairs, listEntries}},
	{"Who brought them in", []*table{inclusions, inclusionDepths}},
	{"Libraries", []*table{libraryUse, libraries, vulnerableLibraries}},
	{"What scripts do", scriptTables},
	{"What sites store", []*table{cookies, cookieSetters, cookiesByRank, cookiesDistribution, cookieKinds, cookiePurposes, cookieNames,
		storage, databases, storageSetters, sharing, sharingPairs}},
	{"Subpages and repeats", []*table{depth, repeats}},
	{"Behind the host names", []*table{cloaking, cloakedTrackers, countries, networks}},
	{"How the sites answered", []*table{outcomes, pageKinds, statusClasses, statuses}},
	{"First and third parties", []*table{parties, internalDistribution, relations, ownership, suffixes, contentTypes}},
	{"Encryption and redirects", []*table{security, secureDistribution, redirects}},
	{"What the lists recognise", []*table{unlistedDomains, listedRequests, listedDistribution, listDetection, listCategories, blocked, stoppedDomains}},
	{"In numbers", []*table{totals, averages}},
}

// tables are all that a visit is counted for.
var tables = func() []*table {
	all := []*table{externalHosts, rulesUsed, recorders, earliest, latest}
	for _, s := range sections {
		all = append(all, s.tables...)
	}
	return all
}()

// topRows is how many rows of a ranking a report holds.
const topRows = 100

func (s snapshot) report() *pb.Report {
	return &pb.Report{Provenance: s.provenance(), Results: s.results()}
}

func (s snapshot) results() *pb.Results {
	results := &pb.Results{Sites: uint32(s[sitesFamily].base.at(0))}
	for _, scope := range s.scopes() {
		condition := &pb.ConditionResults{Condition: conditionOf(scope)}
		for _, section := range sections {
			for _, t := range section.tables {
				if r, measured := s.reading(t, scope); measured {
					shown := t.show(section.title, r)
					if t.finding != "" && len(shown.GetRows()) > 0 {
						shown.Rows[0].Finding = new(t.finding)
					}
					condition.Tables = append(condition.Tables, shown)
				}
			}
		}
		results.Conditions = append(results.Conditions, condition)
	}
	return results
}

func (t *table) family(scope string) family {
	return family{t.kind, t.name, scope}
}

// reading gives the rows that a table shows under a condition.
func (s snapshot) reading(t *table, scope string) (r reading, measured bool) {
	r, measured = s[t.family(scope)]
	if t.derive != nil && (measured || t.count == nil) {
		r = t.derive(r, func(other *table) reading { return s[other.family(scope)] })
		measured = len(r.rows) > 0
	}
	return r, measured
}

// scopes lists the conditions: the plainest first, as readers take it for the baseline.
func (s snapshot) scopes() []string {
	var scopes []string
	for f := range s {
		if f.table == outcomes.name {
			scopes = append(scopes, f.scope)
		}
	}
	variants := []string{"auto", "https", "https-www", "http", "http-www"}
	actions := []string{pb.ConsentNone, pb.ConsentReject, pb.ConsentAccept, pb.ConsentGPC}
	slices.SortFunc(scopes, func(x, y string) int {
		a, b := conditionOf(x), conditionOf(y)
		return cmp.Or(
			cmp.Compare(a.GetBlocker(), b.GetBlocker()),
			cmp.Compare(slices.Index(actions, a.GetConsent()), slices.Index(actions, b.GetConsent())),
			cmp.Compare(slices.Index(variants, a.GetVariant()), slices.Index(variants, b.GetVariant())),
			cmp.Compare(x, y))
	})
	return scopes
}
