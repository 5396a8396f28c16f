//go:build linux

package main

import (
	"encoding/xml"
	"slices"
	"strings"
	"testing"
)

var transactions = []standing{
	under(peers, "tx", ran(jetbus, 1000, 2004, 123456), ran(artemis, 4008), result{contender: rabbitMQ, err: errRefused}),
}

func TestTable(t *testing.T) {
	var table strings.Builder
	peers.printTable(&table, transactions)
	const want = `
| JMS, transactions of 100 | jetbus | 2,000/s | 1,000 to 123,000 | 499 µs | 25% | 0.50 of Artemis's rate | at least 1.5: **missed** |
|  | Artemis | 4,010/s | 4,010 to 4,010 | 250 µs | 25% |  |  |
|  | RabbitMQ | refuses it |  |  |  |  |  |
`
	if !strings.HasSuffix(table.String(), want) {
		t.Errorf("got\n%swant the rows%s", &table, want)
	}
}

func TestChartDrawsBarsToScale(t *testing.T) {
	type bar struct {
		Width float64 `xml:"width,attr"`
		Fill  string  `xml:"fill,attr"`
	}
	var svg struct {
		Bars  []bar    `xml:"g>rect"`
		Texts []string `xml:"g>text"`
	}
	if err := xml.Unmarshal(peers.chart(transactions), &svg); err != nil {
		t.Fatal(err)
	}
	if want := []bar{{barWidest / 2, subjectColour}, {barWidest, baselineColour}}; !slices.Equal(svg.Bars, want) {
		t.Errorf("bars %v, want %v", svg.Bars, want)
	}
	want := []string{"JMS, transactions of 100", "jetbus", "2,000/s", "Artemis", "4,010/s", "RabbitMQ", "refuses it"}
	if !slices.Equal(svg.Texts, want) {
		t.Errorf("texts %q, want %q", svg.Texts, want)
	}
}
