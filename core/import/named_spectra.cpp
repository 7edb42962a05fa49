// Measured materials and standard lights that scene files name, as linear Rec. 709.
#include <algorithm>
#include <array>
#include <span>

#include "core/error.h"
#include "core/import/spectrum.h"

namespace restir {
namespace {

template <class Value>
struct Named {
    std::string_view name;
    Value value;
};

/// The Luxpop database and Palik's Handbook of Optical Constants of Solids, as Mitsuba 3.9 turns them into RGB.
/// CuZn is Querry's (1985) brass of 70% copper, from refractiveindex.info (CC0). `none` is a perfect mirror.
constexpr auto conductors = std::to_array<Named<ComplexIor>>({
    {"Ag", {{0.15528F, 0.11673F, 0.13839F}, {4.8284F, 3.1222F, 2.1469F}}},
    {"Al", {{1.6575F, 0.8804F, 0.52124F}, {9.2238F, 6.2695F, 4.837F}}},
    {"AlAs", {{3.6053F, 3.2329F, 2.2163F}, {0.00068F, 0, 0.00751F}}},
    {"AlAs_palik", {{3.6053F, 3.2329F, 2.2163F}, {0.00068F, 0, 0.00751F}}},
    {"AlSb", {{0, 4.1394F, 4.6693F}, {0, 0.09401F, 1.3006F}}},
    {"AlSb_palik", {{0, 4.1394F, 4.6693F}, {0, 0.09401F, 1.3006F}}},
    {"Au", {{0.14304F, 0.37531F, 1.442F}, {3.983F, 2.3856F, 1.6034F}}},
    {"Be", {{4.185F, 3.185F, 2.7841F}, {3.8355F, 3.0101F, 2.869F}}},
    {"Be_palik", {{4.185F, 3.185F, 2.7841F}, {3.8355F, 3.0101F, 2.869F}}},
    {"Cr", {{4.3697F, 2.9165F, 1.6549F}, {5.2066F, 4.2313F, 3.7547F}}},
    {"CsI", {{2.1449F, 1.7023F, 1.6624F}, {0, 0, 0}}},
    {"CsI_palik", {{2.1449F, 1.7023F, 1.6624F}, {0, 0, 0}}},
    {"Cu", {{0.20101F, 0.92375F, 1.1022F}, {3.9133F, 2.453F, 2.1421F}}},
    {"Cu2O", {{3.5518F, 2.9499F, 2.7519F}, {0.11421F, 0.1939F, 0.60613F}}},
    {"Cu2O_palik", {{3.5518F, 2.9499F, 2.7519F}, {0.11421F, 0.1939F, 0.60613F}}},
    {"CuO", {{3.2475F, 2.4478F, 2.2102F}, {0.52109F, 0.57003F, 0.72218F}}},
    {"CuO_palik", {{3.2475F, 2.4478F, 2.2102F}, {0.52109F, 0.57003F, 0.72218F}}},
    {"Cu_palik", {{0.21323F, 0.91972F, 1.1024F}, {3.9219F, 2.4573F, 2.1366F}}},
    {"Hg", {{2.3989F, 1.44F, 0.90957F}, {6.3276F, 4.3719F, 3.4218F}}},
    {"HgTe", {{4.779F, 3.2312F, 2.6599F}, {1.6316F, 1.5808F, 1.7293F}}},
    {"HgTe_palik", {{4.779F, 3.2312F, 2.6599F}, {1.6316F, 1.5808F, 1.7293F}}},
    {"Hg_palik", {{2.3989F, 1.44F, 0.90957F}, {6.3276F, 4.3719F, 3.4218F}}},
    {"Ir", {{3.0863F, 2.0822F, 1.6179F}, {5.5922F, 4.0671F, 3.2673F}}},
    {"Ir_palik", {{3.0863F, 2.0822F, 1.6179F}, {5.5922F, 4.0671F, 3.2673F}}},
    {"K", {{0.06404F, 0.04641F, 0.03818F}, {2.1042F, 1.3489F, 0.91313F}}},
    {"K_palik", {{0.06404F, 0.04641F, 0.03818F}, {2.1042F, 1.3489F, 0.91313F}}},
    {"Li", {{0.26579F, 0.19562F, 0.22095F}, {3.5402F, 2.3111F, 1.6686F}}},
    {"Li_palik", {{0.26579F, 0.19562F, 0.22095F}, {3.5402F, 2.3111F, 1.6686F}}},
    {"MgO", {{2.0896F, 1.6507F, 1.5949F}, {0, 0, 0}}},
    {"MgO_palik", {{2.0896F, 1.6507F, 1.5949F}, {0, 0, 0}}},
    {"Mo", {{4.484F, 3.5251F, 2.7763F}, {4.1114F, 3.4208F, 3.1506F}}},
    {"Mo_palik", {{4.484F, 3.5251F, 2.7763F}, {4.1114F, 3.4208F, 3.1506F}}},
    {"Na_palik", {{0.06027F, 0.05614F, 0.06199F}, {3.1793F, 2.1125F, 1.579F}}},
    {"Nb", {{3.4201F, 2.7901F, 2.3956F}, {3.4414F, 2.7377F, 2.5798F}}},
    {"Nb_palik", {{3.4201F, 2.7901F, 2.3956F}, {3.4414F, 2.7377F, 2.5798F}}},
    {"Ni_palik", {{2.3673F, 1.6634F, 1.4671F}, {4.4988F, 3.0501F, 2.3454F}}},
    {"Rh", {{2.5858F, 1.8602F, 1.5543F}, {6.7823F, 4.703F, 3.9761F}}},
    {"Rh_palik", {{2.5858F, 1.8602F, 1.5543F}, {6.7823F, 4.703F, 3.9761F}}},
    {"Se-e", {{5.7228F, 4.1657F, 4.0813F}, {0.87114F, 1.1052F, 1.5653F}}},
    {"Se-e_palik", {{5.7228F, 4.1657F, 4.0813F}, {0.87114F, 1.1052F, 1.5653F}}},
    {"Se", {{4.0583F, 2.8429F, 2.8208F}, {0.75405F, 0.63844F, 0.52181F}}},
    {"Se_palik", {{4.0583F, 2.8429F, 2.8208F}, {0.75405F, 0.63844F, 0.52181F}}},
    {"SiC", {{3.1723F, 2.526F, 2.4794F}, {0, 0, 1e-05F}}},
    {"SiC_palik", {{3.1723F, 2.526F, 2.4794F}, {0, 0, 1e-05F}}},
    {"SnTe", {{4.5243F, 1.9816F, 1.2816F}, {0, 0, 0}}},
    {"SnTe_palik", {{4.5243F, 1.9816F, 1.2816F}, {0, 0, 0}}},
    {"Ta", {{2.0627F, 2.3929F, 2.6279F}, {2.4084F, 1.7415F, 1.947F}}},
    {"Ta_palik", {{2.0627F, 2.3929F, 2.6279F}, {2.4084F, 1.7415F, 1.947F}}},
    {"Te-e", {{7.5089F, 4.2964F, 2.37F}, {5.5839F, 4.9472F, 3.9976F}}},
    {"Te-e_palik", {{7.5089F, 4.2964F, 2.37F}, {5.5839F, 4.9472F, 3.9976F}}},
    {"Te", {{7.3902F, 4.4821F, 2.6371F}, {3.256F, 3.5271F, 3.292F}}},
    {"Te_palik", {{7.3902F, 4.4821F, 2.6371F}, {3.256F, 3.5271F, 3.292F}}},
    {"ThF4", {{1.8307F, 1.4422F, 1.3877F}, {0, 0, 0}}},
    {"ThF4_palik", {{1.8307F, 1.4422F, 1.3877F}, {0, 0, 0}}},
    {"TiC", {{3.7005F, 2.8374F, 2.5823F}, {3.2656F, 2.3516F, 2.1728F}}},
    {"TiC_palik", {{3.7005F, 2.8374F, 2.5823F}, {3.2656F, 2.3516F, 2.1728F}}},
    {"TiN", {{1.6485F, 1.1505F, 1.3798F}, {3.3683F, 1.9435F, 1.1021F}}},
    {"TiN_palik", {{1.6485F, 1.1505F, 1.3798F}, {3.3683F, 1.9435F, 1.1021F}}},
    {"TiO2-e", {{3.1066F, 2.5132F, 2.5824F}, {3e-05F, 0, 0.00018F}}},
    {"TiO2-e_palik", {{3.1066F, 2.5132F, 2.5824F}, {3e-05F, 0, 0.00018F}}},
    {"TiO2", {{3.4566F, 2.8017F, 2.9052F}, {0.00011F, 0, 0.00065F}}},
    {"TiO2_palik", {{3.4566F, 2.8017F, 2.9052F}, {0.00011F, 0, 0.00065F}}},
    {"VC", {{3.6576F, 2.7527F, 2.5327F}, {3.0683F, 2.1987F, 1.9632F}}},
    {"VC_palik", {{3.6576F, 2.7527F, 2.5327F}, {3.0683F, 2.1987F, 1.9632F}}},
    {"VN", {{2.8656F, 2.1192F, 1.9401F}, {3.0322F, 2.0561F, 1.6163F}}},
    {"VN_palik", {{2.8656F, 2.1192F, 1.9401F}, {3.0322F, 2.0561F, 1.6163F}}},
    {"V_palik", {{4.2776F, 3.5129F, 2.7611F}, {3.4913F, 2.8895F, 3.1115F}}},
    {"W", {{4.3708F, 3.3003F, 2.9984F}, {3.5006F, 2.6049F, 2.2732F}}},
    {"a-C", {{2.9441F, 2.2271F, 1.9682F}, {0.88746F, 0.7993F, 0.81529F}}},
    {"d-C", {{2.7087F, 2.3188F, 2.2289F}, {0, 0, 0}}},
    {"d-C_palik", {{2.7087F, 2.3188F, 2.2289F}, {0, 0, 0}}},
    {"CuZn", {{0.41846F, 0.5198F, 1.1231F}, {3.6678F, 2.6808F, 1.7707F}}},
    {"none", {{0, 0, 0}, {1, 1, 1}}},
});

/// CIE standard illuminants at luminance 1. The daylight of 6000 K stands for the ACES white.
constexpr auto illuminants = std::to_array<Named<Rgb>>({
    {"stdillum-A", {1.8451F, 0.82605F, 0.23333F}},
    {"stdillum-D50", {1.176F, 0.97571F, 0.72212F}},
    {"stdillum-D65", {1, 1, 1}},
    {"stdillum-F1", {0.95486F, 1.019F, 0.94491F}},
    {"stdillum-F2", {1.341F, 0.94263F, 0.56374F}},
    {"stdillum-F3", {1.5775F, 0.89066F, 0.38168F}},
    {"stdillum-F4", {1.8077F, 0.8337F, 0.26784F}},
    {"stdillum-F5", {0.91587F, 1.036F, 0.89141F}},
    {"stdillum-F6", {1.3168F, 0.95753F, 0.4873F}},
    {"stdillum-F7", {1.0005F, 0.99998F, 0.99873F}},
    {"stdillum-F8", {1.1767F, 0.97561F, 0.7211F}},
    {"stdillum-F9", {1.3769F, 0.93129F, 0.57022F}},
    {"stdillum-F10", {1.1756F, 0.976F, 0.72037F}},
    {"stdillum-F11", {1.4137F, 0.92416F, 0.53255F}},
    {"stdillum-F12", {1.7706F, 0.84438F, 0.27142F}},
    {"illum-acesD60", {1.0466F, 0.99462F, 0.91612F}},
});

/// Schott's glasses at 550 nm, from refractiveindex.info (CC0). pbrt's F5, F10 and F11 are SF5, SF10 and SF11.
constexpr auto glasses = std::to_array<Named<float>>({
    {"glass-BK7", 1.5185F},
    {"glass-BAF10", 1.6731F},
    {"glass-FK51A", 1.4878F},
    {"glass-LASF9", 1.8558F},
    {"glass-F5", 1.6771F},
    {"glass-F10", 1.7336F},
    {"glass-F11", 1.7911F},
});

/// At about 589 nm, from Hecht's Optics, as Mitsuba lists them.
constexpr auto dielectrics = std::to_array<Named<float>>({
    {"vacuum", 1},         {"helium", 1.000036F},        {"hydrogen", 1.000132F},
    {"air", 1.000277F},    {"carbon dioxide", 1.00045F}, {"water", 1.3330F},
    {"acetone", 1.36F},    {"ethanol", 1.361F},          {"carbon tetrachloride", 1.461F},
    {"glycerol", 1.4729F}, {"benzene", 1.501F},          {"silicone oil", 1.52045F},
    {"bromine", 1.661F},   {"water ice", 1.31F},         {"fused quartz", 1.458F},
    {"pyrex", 1.470F},     {"acrylic glass", 1.49F},     {"polypropylene", 1.49F},
    {"bk7", 1.5046F},      {"sodium chloride", 1.544F},  {"amber", 1.55F},
    {"pet", 1.5750F},      {"diamond", 2.419F},
});

std::vector<Named<Rgb>> list_pbrt_spectra() {
    std::vector<Named<Rgb>> all(illuminants.begin(), illuminants.end());
    for (const auto& [name, ior] : glasses) all.push_back({name, splat(ior)});
    for (const std::string_view name : {"metal-Ag-eta", "metal-Ag-k", "metal-Al-eta", "metal-Al-k", "metal-Au-eta",
                                        "metal-Au-k", "metal-Cu-eta", "metal-Cu-k", "metal-CuZn-eta", "metal-CuZn-k",
                                        "metal-MgO-eta", "metal-MgO-k", "metal-TiO2-eta", "metal-TiO2-k"}) {
        const size_t start = name.find('-') + 1;
        const ComplexIor metal = named_conductor(name.substr(start, name.rfind('-') - start), {});
        all.push_back({name, name.ends_with("-k") ? metal.k : metal.eta});
    }
    return all;
}

const std::vector<Named<Rgb>>& pbrt_spectra() {
    static const std::vector<Named<Rgb>> all = list_pbrt_spectra();
    return all;
}

template <class Value>
Value look_up(std::span<const Named<Value>> table, std::string_view what, std::string_view name,
              std::string_view place) {
    std::vector<std::string> names;
    for (const auto& entry : table) {
        if (entry.name == name) return entry.value;
        names.emplace_back(entry.name);
    }
    throw InputError("{}: {}", place, unknown_name(what, name, names));
}

}  // namespace

Rgb named_spectrum(std::string_view name, std::string_view place) {
    return look_up<Rgb>(pbrt_spectra(), "spectrum", name, place);
}

bool is_named_spectrum(std::string_view name) {
    return std::ranges::any_of(pbrt_spectra(), [&](const Named<Rgb>& entry) { return entry.name == name; });
}

ComplexIor named_conductor(std::string_view name, std::string_view place) {
    return look_up<ComplexIor>(conductors, "conductor", name, place);
}

float named_ior(std::string_view name, std::string_view place) {
    return look_up<float>(dielectrics, "index of refraction", name, place);
}

}  // namespace restir
