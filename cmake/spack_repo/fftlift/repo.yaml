repo:
  namespace: fftlift
  api: v2.0
