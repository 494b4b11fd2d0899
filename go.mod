module github.com/roundseal/roundseal

go 1.26

require (
	github.com/go-json-experiment/json v1.27.0
	github.com/google/jsonschema-go v0.4.3
	github.com/mark3labs/mcp-go v1.10.0
	github.com/modelcontextprotocol/go-sdk v1.9.1
)
