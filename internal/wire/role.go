package wire

import "encoding/json"

// Role is what an output item is to the answer.
type Role int

// The roles.
const (
	RoleOther      Role = iota // a hosted tool's call, a refusal, or an unknown item
	RoleAnswer                 // a message whose text, if it has any yet, is part of the answer
	RoleCommentary             // a message whose text is not
	RoleReasoning
	RoleCall // it asks the caller to act
)

// Roles returns the role of each item of one response.
func Roles(output ...json.RawMessage) []Role {
	r := &Response{}
	for _, raw := range output {
		r.Items = append(r.Items, parseItem(raw))
	}
	roles := make([]Role, len(output))
	for i := range r.Items {
		switch it := &r.Items[i]; {
		case it.onlyRefuses():
		case it.answers():
			roles[i] = RoleAnswer
		case it.Type == "message":
			roles[i] = RoleCommentary
		case it.Type == "reasoning":
			roles[i] = RoleReasoning
		case r.forCaller(it):
			roles[i] = RoleCall
		}
	}
	return roles
}

func (it *Item) onlyRefuses() (refuses bool) {
	for _, p := range it.parts {
		if p.text != "" {
			return false
		}
		refuses = refuses || p.refusal != ""
	}
	return refuses
}
