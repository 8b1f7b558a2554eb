package catalog_test

import (
	"fmt"
	"log"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/eventcontract/eventcontract/examples/catalog"
	"github.com/eventcontract/eventcontract/examples/catalog/events/common"
	"github.com/eventcontract/eventcontract/examples/catalog/events/invoice/approved/v1/approvedv1test"
	"github.com/eventcontract/eventcontract/examples/catalog/events/invoice/approved/v2/approvedv2test"
)

func ExampleApprovedToV2() {
	v1 := approvedv1test.ApproverIsNamed()
	payload, err := catalog.ApprovedToV2(v1.Data, 129900).MarshalJSON()
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(string(payload))
	// Output: {"invoiceId":"inv_1044","approvalStatus":"approved","approver":{"employeeId":"emp_77","department":"Purchasing"},"sequence":7,"amount":129900}
}

// One helper serves every event that uses a common definition.
func Example_sharedType() {
	describe := func(approver *common.Approver) string { return "approved by " + approver.EmployeeID }

	fmt.Println(describe(approvedv1test.ApproverIsNamed().Data.Approver))
	fmt.Println(describe(approvedv2test.ApproverIsNamed().Data.Approver))
	// Output:
	// approved by emp_77
	// approved by emp_77
}

func TestAConvertedExampleEqualsThatOfV2(t *testing.T) {
	v1Examples := approvedv1test.All()
	for name, v2 := range approvedv2test.All() {
		assert.Equal(t, v2.Data, catalog.ApprovedToV2(v1Examples[name].Data, v2.Data.Amount), name)
	}
}
