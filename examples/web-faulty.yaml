apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
spec:
  replica: 3
  template:
    spec:
      containers:
      - name: web
        ports:
        - containerPort: 80
        - containerPort: 80
          protocol: TCP
        env:
        - name: PORT
          value: 80
        - value: debug
