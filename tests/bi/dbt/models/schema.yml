sources:
  - name: kafka
    schema: public
    tables:
      - name: orders
        columns:
          - name: customer_id
            data_tests:
              - relationships:
                  arguments: {to: "ref('customers')", field: id}

models:
  - name: revenue
    description: What each region has bought.
    config:
      grants: {select: [dashboard]}
    columns:
      - name: region
        data_tests:
          - unique
          - not_null
          - accepted_values:
              arguments: {values: [north, south]}
      - name: total
        description: In euros.
