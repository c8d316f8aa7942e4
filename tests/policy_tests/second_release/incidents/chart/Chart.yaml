apiVersion: v2
name: tickets
version: 0.1.0
