# Each user's visits, where half an hour's pause ends one. The data is synthetic.
LoadUdf "../visits.wasm"
Input "clicks.csv"

MapReduce map by_user(user, time, page) reduce visits(30)
  order by user, began
