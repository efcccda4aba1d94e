{
 "id": "test",
 "version": 1,
 "clauses": [
  {
   "id": "LIMIT",
   "class": "C3",
   "each_call": {
    "tool": "refund",
    "require": "args.amount <= 100"
   }
  },
  {
   "id": "GOOD",
   "class": "C1",
   "reply": {
    "contains": "good"
   }
  }
 ]
}