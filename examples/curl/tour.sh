#!/usr/bin/env bash
# A tour of the REST API with curl and jq. Start `onlooker serve --sample` first.
set -euo pipefail
url=${ONLOOKER_URL:-http://127.0.0.1:7070}

api() {
  curl --silent --show-error --fail-with-body --header "Authorization: Bearer ${ONLOOKER_TOKEN:-}" "$url/v1/$1" "${@:2}"
}

echo '# Create a dataset'
api datasets --data '{"name": "tour", "settings": {"wait": "1s"}}' | jq -c '{name, sites}'

echo '# Add sites, and follow the run to its end'
run=$(api datasets/tour/sites --data '{"sites": [
  {"name": "dailyherald.example", "labels": {"sector": "news"}},
  {"name": "megamart.example", "labels": {"sector": "shop"}}]}' | jq .id)
api "datasets/tour/runs/$run:watch" | jq -c '.result | {state, done, total}'

echo '# The report, and the top of one ranking'
api datasets/tour/report | jq -c '{sites: .results.sites}'
api 'datasets/tour/tables/organizations?page_size=3' | jq -r '.table.rows[] | "\(.key): \(.cells.sites.numerator) of \(.cells.sites.denominator)"'

echo '# Which sites load an organization?'
api 'datasets/tour/sites?filter.organization=Google' | jq -c '[.sites[].site.name]'

echo '# One site in detail'
api datasets/tour/sites/megamart.example | jq -c '.visits[0].summary | {site, outcome, organizations}'

echo '# Download its HAR file, and classify that without storing it'
api datasets/tour/sites/megamart.example/har | api har:classify --data-binary @- | jq -c .summary.requests

echo '# Make a dataset of the news sites, with no new visits'
api datasets --data '{"name": "tour-news", "derivation": {"sources": ["tour"], "labels": ["sector=news"]}}' | jq -c .derivation.labels
api datasets/tour-news/runs/1:watch | jq -sc '.[-1].result | {state, skipped}'

echo '# Import a HAR file'
api datasets/tour/sites/megamart.example/har | api datasets/tour-news/sites/recording.har/har --upload-file - | jq -c '{site}'

echo '# Visit one site, and store nothing'
api sites:visit --data '{"site": "eveningpost.example", "settings": {"wait": "1s"}}' | jq -c '.visits[0].summary | {site, outcome}'

echo '# Remove a site, and delete the datasets'
api datasets/tour/sites:remove --data '{"sites": ["megamart.example"]}'
api datasets/tour --request DELETE
api datasets/tour-news --request DELETE
