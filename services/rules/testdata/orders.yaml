plugins:
  - name: orders
selectors:
  - id: nordic
    pluginName: orders
    conditionList:
      - {paramName: country, operator: in, paramValue: "DK,FI,IS,NO,SE"}
rules:
  - id: large
    pluginName: orders
    selectorId: nordic
    conditionDataList:
      - {paramName: cents, operator: ">=", paramValue: 100000}
    handle: review
