package catalog

import (
	approvedv1 "github.com/eventcontract/eventcontract/examples/catalog/events/invoice/approved/v1"
	approvedv2 "github.com/eventcontract/eventcontract/examples/catalog/events/invoice/approved/v2"
)

// ApprovedToV2 converts the payload of an invoice approval from version 1 to
// version 2. Version 1 has no amount, so the caller supplies it in euro cents.
//
// The status and the approver are defined in schemas/common, so both versions
// have the same Go types for them and a plain assignment copies them.
func ApprovedToV2(v1 approvedv1.Data, amount int64) approvedv2.Data {
	return approvedv2.Data{
		InvoiceID:      v1.InvoiceID,
		ApprovalStatus: v1.Status,
		Approver:       v1.Approver,
		Sequence:       v1.Sequence,
		Amount:         amount,
	}
}
