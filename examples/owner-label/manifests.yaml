apiVersion: v1
kind: ConfigMap
metadata:
  name: prices
  labels:
    owner: shop
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
  labels: {owner: shop, tier: gold}
spec:
  selector:
    matchLabels: {app: web}
  template:
    metadata:
      labels: {app: web}
    spec:
      containers:
        - {name: web, image: registry.example.com/shop/web:1}
