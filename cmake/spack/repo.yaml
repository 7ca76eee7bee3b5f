repo:
  namespace: fftlift
