package rest

import (
	"context"
	"encoding/xml"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"google.golang.org/protobuf/proto"

	pb "github.com/onlooker/onlooker/proto/onlooker/v1"
)

// feed is an Atom feed (RFC 4287). All its text is plain.
type feed struct {
	XMLName xml.Name  `xml:"http://www.w3.org/2005/Atom feed"`
	ID      string    `xml:"id"`
	Title   string    `xml:"title"`
	Updated time.Time `xml:"updated"`
	Author  string    `xml:"author>name"`
	Links   []link    `xml:"link"`
	Entries []entry   `xml:"entry"`
}

type entry struct {
	ID       string    `xml:"id"`
	Title    string    `xml:"title"`
	Updated  time.Time `xml:"updated"`
	Link     link      `xml:"link"`
	Category struct {
		Term string `xml:"term,attr"`
	} `xml:"category"`
	Content string `xml:"content"`
}

// link is relative, since the name by which a reader reaches the server is the reader's to know.
type link struct {
	Rel  string `xml:"rel,attr"`
	Href string `xml:"href,attr"`
}

// feedSize is how many changes a feed holds.
const feedSize = 500

// feed serves a dataset's newest changes.
func (h hars) feed(w http.ResponseWriter, r *http.Request, path map[string]string) {
	h.answer(w, r, pb.GatewayService_ListChanges_FullMethodName, func(ctx context.Context) (proto.Message, error) {
		found, err := h.client.GetDataset(ctx, &pb.GetDatasetRequest{Dataset: path["dataset"]})
		if err != nil {
			return nil, err
		}
		listed, err := h.client.ListChanges(ctx, &pb.ListChangesRequest{Dataset: path["dataset"], PageSize: feedSize})
		if err != nil {
			return nil, err
		}
		text, err := xml.MarshalIndent(newFeed(found.GetDataset(), listed.GetChanges(), r.URL.Path), "", "  ")
		if err == nil {
			w.Header().Set("Content-Type", "application/atom+xml; charset=utf-8")
			_, _ = w.Write(append([]byte(xml.Header), text...))
		}
		return nil, err
	})
}

func newFeed(d *pb.Dataset, changes []*pb.Change, self string) feed {
	pages, created := "/datasets/"+d.GetName(), d.GetCreateTime().AsTime()
	f := feed{
		ID: fmt.Sprintf("urn:onlooker:%s:%d", d.GetName(), created.UnixMicro()), Title: "Changes in " + d.GetName(),
		Updated: created, Author: "Onlooker", Links: []link{{"self", self}, {"alternate", pages + "/changes"}},
	}
	for _, c := range changes {
		e := entry{
			ID: f.ID + ":" + c.GetId(), Title: c.GetSummary(), Updated: c.GetTime().AsTime(),
			Link: link{"alternate", pages + "/changes?site=" + url.QueryEscape(c.GetSite()) + "#" + c.GetId()}, Content: strings.Join(c.Particulars(), "\n"),
		}
		e.Category.Term = c.GetKind().String()
		f.Entries = append(f.Entries, e)
	}
	if len(f.Entries) > 0 {
		f.Updated = f.Entries[0].Updated
	}
	return f
}
