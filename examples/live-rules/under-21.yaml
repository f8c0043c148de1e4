plugins:
  - name: filter
selectors:
  - {id: all, pluginName: filter}
rules:
  - id: under-21
    pluginName: filter
    selectorId: all
    conditionDataList:
      - {paramType: field, paramName: age, operator: "<", paramValue: 21}
    handle: drop
