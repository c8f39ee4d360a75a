# What `make test-models` exports with. PyPI's PyTorch would bring gigabytes of CUDA.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.11
  - pytorch=2.13.0=cpu_generic*
  - pip
  - pip:
      - onnx==1.24.0
      - onnxruntime-genai==0.18.0
      - onnxscript==0.7.2
      - scikit-image==0.26.0 # For its pictures.
      - transformers==5.27.1
