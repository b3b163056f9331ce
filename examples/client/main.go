// Client shows Onlooker's gRPC API: it adds sites to a dataset, follows the run, and prints who is watching.
//
//	onlooker serve --sample
//	go run ./examples/client dailyherald.example megamart.example
//
// It speaks plain text, as a gateway on loopback does, and sends ONLOOKER_TOKEN if that is set.
package main

import (
	"context"
	"crypto/rand"
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"os"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"

	pb "github.com/onlooker/onlooker/proto/onlooker/v1"
)

func main() {
	server := flag.String("server", "127.0.0.1:7071", "the gateway's gRPC address")
	dataset := flag.String("dataset", "example", "the dataset to add to")
	flag.Parse()
	if err := run(context.Background(), *server, *dataset, flag.Args()); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, server, dataset string, names []string) error {
	conn, err := grpc.NewClient(server, grpc.WithTransportCredentials(insecure.NewCredentials()))
	if err != nil {
		return err
	}
	defer conn.Close()
	gateway := pb.NewGatewayServiceClient(conn)
	if token := os.Getenv("ONLOOKER_TOKEN"); token != "" {
		ctx = metadata.AppendToOutgoingContext(ctx, "authorization", "Bearer "+token)
	}

	_, err = gateway.CreateDataset(ctx, &pb.CreateDatasetRequest{Name: dataset})
	if err != nil && status.Code(err) != codes.AlreadyExists {
		return err
	}
	// With a request ID, the call can be repeated after UNAVAILABLE without starting a second run.
	request := &pb.AddSitesRequest{Dataset: dataset, RequestId: rand.Text()}
	for _, name := range names {
		request.Sites = append(request.Sites, &pb.Site{Name: name})
	}
	added, err := gateway.AddSites(ctx, request)
	if err != nil {
		return err
	}
	if err := wait(ctx, gateway, added.GetRun()); err != nil {
		return err
	}

	page, err := gateway.GetTable(ctx, &pb.GetTableRequest{Dataset: dataset, Table: "organizations", PageSize: 5})
	for _, row := range page.GetTable().GetRows() {
		sites := row.GetCells()["sites"]
		fmt.Printf("%s is on %.0f of %.0f sites\n", row.GetKey(), sites.GetNumerator(), sites.GetDenominator())
	}
	return err
}

func wait(ctx context.Context, gateway pb.GatewayServiceClient, run *pb.Run) error {
	updates, err := gateway.WatchRun(ctx, &pb.WatchRunRequest{Dataset: run.GetDataset(), Run: run.GetId()})
	if err != nil {
		return err
	}
	for {
		update, err := updates.Recv()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return err
		}
		run = update.GetRun()
		log.Printf("%d of %d sites done", run.GetDone(), run.GetTotal())
	}
	if run.GetState() != pb.RunState_RUN_STATE_DONE {
		return fmt.Errorf("the run ended as %v", run.GetState())
	}
	return nil
}
